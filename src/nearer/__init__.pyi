# For editors and type checkers, which cannot follow names that load on first use.
from typing import Any

from nearer import theory as theory
from nearer.data.answers import Answers as Answers
from nearer.errors import FitWarning as FitWarning
from nearer.errors import InputError as InputError
from nearer.estimators.analysing import analyse as analyse
from nearer.estimators.analysing import sample_embeddings as sample_embeddings
from nearer.estimators.base import Estimator
from nearer.estimators.catalogue import load as load
from nearer.estimators.comparing import compare as compare
from nearer.estimators.designing import next_questions as next_questions
from nearer.estimators.designing import plan as plan
from nearer.estimators.scaling import scale as scale
from nearer.estimators.scaling import scale_questions as scale_questions
from nearer.estimators.scoring import score_features as score_features
from nearer.methods.bayesian import method
from nearer.methods.bayesian.people import method as individual
from nearer.methods.minimisers import ckl, gnmds, nuclear, rank_pgd, soe, ste, tste
from nearer.methods.scaling import method as scaling
from nearer.methods.sparse import method as sparse
from nearer.networks.extraction import extract_features as extract_features
from nearer.workflow.reading import read as read

__version__: str

class OrdinalEmbedding(method.OrdinalEmbedding, Estimator): ...
class IndividualEmbedding(individual.IndividualEmbedding, Estimator): ...
class SparseEmbedding(sparse.SparseEmbedding, Estimator): ...
class MLDS(scaling.MLDS, Estimator): ...
class RankPGD(rank_pgd.RankPGD, Estimator): ...
class NuclearPGD(nuclear.NuclearPGD, Estimator): ...
class STE(ste.STE, Estimator): ...
class TSTE(tste.TSTE, Estimator): ...
class CKL(ckl.CKL, Estimator): ...
class GNMDS(gnmds.GNMDS, Estimator): ...
class SOE(soe.SOE, Estimator): ...

def __getattr__(name: str) -> Any: ...
