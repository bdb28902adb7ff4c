from .bellman.control import optimize as optimize
from .bellman.evaluation import evaluate as evaluate
from .errors import InputError as InputError
from .errors import LimitError as LimitError
from .errors import ProofError as ProofError
from .model.mdp import MDP as MDP
from .readers.model_file import load as load
from .readers.model_file import loads as loads
