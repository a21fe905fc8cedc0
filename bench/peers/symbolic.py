"""Operon and gplearn behind one call, each on one thread.

Both regress. They classify by regressing on -1 and 1, each class against the rest.
"""

import warnings

import numpy as np

OPERON_SYMBOLS = "add,sub,mul,div,constant,variable,square,sqrt,exp,log,sin,cos,tanh,abs"


def operon(X, y, effort, seed):
    """`effort` counts evaluations. Constants are tuned by Levenberg-Marquardt."""
    from pyoperon.sklearn import SymbolicRegressor

    model = SymbolicRegressor(
        allowed_symbols=OPERON_SYMBOLS,
        objectives=["r2", "length"],
        optimizer_iterations=5,
        population_size=500,
        max_length=30,
        max_evaluations=effort,
        generations=10**6,
        model_selection_criterion="mean_squared_error",
        n_threads=1,
        random_state=seed,
    )
    return model.fit(np.asfortranarray(X), y).predict


def gplearn(X, y, effort, seed):
    """`effort` counts generations."""
    from gplearn.genetic import SymbolicRegressor

    model = SymbolicRegressor(
        function_set=("add", "sub", "mul", "div", "sqrt", "log", "abs", "sin", "cos"),
        population_size=500,
        generations=effort,
        random_state=seed,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return model.fit(X, y).predict


def classifier(regressor, X, y, effort, seed):
    """The effort is shared among the classes."""
    labels = np.unique(y)
    fitted = labels[1:] if len(labels) == 2 else labels
    share = max(effort // len(fitted), 1)
    models = [regressor(X, np.where(y == c, 1.0, -1.0), share, seed) for c in fitted]

    def predict(rows):
        scores = [np.nan_to_num(model(rows)) for model in models]
        return labels[np.argmax([np.zeros(len(rows))] * (len(labels) == 2) + scores, axis=0)]

    return predict
