# The lasso, logistic regression on what it selects, and Harrell's bootstrap of both.
suppressMessages({library(glmnet); library(rms)})
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "load.R"))
samples <- as.integer(arguments[2])

log_odds <- function(rows) {
  folds <- sample(rep_len(1:10, length(y)))[rows]  # copies of a patient share a fold
  lasso <- cv.glmnet(X[rows, ], y[rows], family = "binomial", foldid = folds)
  table <- data.frame(X[, coef(lasso, s = "lambda.min")[-1] != 0, drop = FALSE], y = y)
  predict(glm(y ~ ., binomial, table[rows, ]), table)
}
measures <- function(index, events) {
  val.prob(logit = index, y = events, pl = FALSE, smooth = FALSE)[c("C (ROC)", "Slope", "Brier")]
}

set.seed(1)
time <- system.time({
  apparent <- measures(log_odds(seq_along(y)), y)
  gaps <- replicate(samples, {
    rows <- sample(length(y), replace = TRUE)
    index <- log_odds(rows)
    measures(index[rows], y[rows]) - measures(index, y)
  })
})
cat(jsonlite::toJSON(list(
  seconds = time[["user.self"]] + time[["sys.self"]], corrected = unname(apparent - rowMeans(gaps))
), auto_unbox = TRUE, digits = 6))
