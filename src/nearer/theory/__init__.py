"""The results of Jain, Jamieson and Nowak (2016) as functions, and guarantees for real sizes.

D holds squared distances, G is the Gram matrix of centred points, J = 11' - I, and a triplet
t = (i, j, k) has the difference z_t = D_ij - D_ik. Logarithms are natural.
"""

from nearer.theory.bounds import (
    answers_needed,
    centered_distance_bound,
    describe_bound,
    difference_bound,
    gram_bound,
    logistic_curvature,
    prediction_bound,
    prediction_bound_forms,
    rank_bound,
)
from nearer.theory.certificate import probability_certificate
from nearer.theory.confidence import error_bound, new_people_bound
from nearer.theory.distances import (
    center_distances,
    distances_to_gram,
    gram_to_distances,
    split_distances,
)
from nearer.theory.fisher import fisher_covariance, fisher_prediction
from nearer.theory.map_errors import centered_distance_error, gram_error, procrustes_error
from nearer.theory.operators import DistanceOperator, GramOperator, triplet_matrix
from nearer.theory.recovery import recover_distances, recover_points
from nearer.theory.risk import bayes_error, excess_risk_of_guessing, true_risk

__all__ = [
    "DistanceOperator",
    "GramOperator",
    "answers_needed",
    "bayes_error",
    "center_distances",
    "centered_distance_bound",
    "centered_distance_error",
    "describe_bound",
    "difference_bound",
    "distances_to_gram",
    "error_bound",
    "excess_risk_of_guessing",
    "fisher_covariance",
    "fisher_prediction",
    "gram_bound",
    "gram_error",
    "gram_to_distances",
    "logistic_curvature",
    "new_people_bound",
    "prediction_bound",
    "prediction_bound_forms",
    "probability_certificate",
    "procrustes_error",
    "rank_bound",
    "recover_distances",
    "recover_points",
    "split_distances",
    "triplet_matrix",
    "true_risk",
]
