"""A small neural network, fitted by scikit-learn, with its weight decay chosen in inner folds."""

import warnings

import numpy as np

from diagnostat.fitted.scaled import Network, Scaling
from diagnostat.models.training import Fitted, Settings, Training
from diagnostat.models.trees import for_trees, is_blind, standard_target
from diagnostat.models.tuning import tuned

UNITS, DECAYS, MOST_STEPS = 8, (30.0, 10.0, 3.0, 1.0, 0.3), 100


def fit_neural(training: Training) -> Fitted:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    training = for_trees(training)
    if is_blind(training):
        return training.fit("intercept")
    design, X, family = training.design, training.matrix, training.family
    classes = "classifiers" in family.facts.supports

    def fit(rows: np.ndarray, decay: float) -> Network:
        scaling, (target, unit) = Scaling.of(design, X[rows]), standard_target(training, rows)
        network = (MLPClassifier if classes else MLPRegressor)(
            hidden_layer_sizes=(UNITS,),
            activation="tanh",
            solver="lbfgs",
            alpha=decay,
            max_iter=MOST_STEPS,
            random_state=training.seed,
        )
        with warnings.catch_warnings():  # the limit on steps is part of the method
            warnings.simplefilter("ignore", ConvergenceWarning)
            network.fit(scaling(X[rows]), target)
        (weights, outputs), (biases, last) = network.coefs_, network.intercepts_
        if not family.index_shape:
            outputs, last = unit * outputs[:, 0], unit * float(last[0])
        offset = last if classes else family.intercept(training.y[rows]) + last
        return Network(design, scaling, weights, biases, outputs, offset)

    return tuned(training, DECAYS, fit, lambda decay: Settings(units=UNITS, weight_decay=decay))
