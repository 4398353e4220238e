# Time a tuned fit on the files that penalized_families.py wrote. Arguments: folder, peer, family.
suppressMessages({library(survival); library(jsonlite)})
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "load.R"))
suppressMessages(library(arguments[2], character.only = TRUE))
if (arguments[3] == "cox") y <- Surv(y, load_numbers("event"))
folds <- load_numbers("folds")
tune <- function() {
  if (arguments[2] == "grpreg") cv.grpsurv(X, y, load_numbers("groups"), fold = folds, warn = FALSE)
  else cv.glmnet(X, y, family = arguments[3], foldid = folds, type.multinomial = "grouped")
}
time <- function() sum(system.time(fit <<- suppressWarnings(tune()))[c("user.self", "sys.self")])
seconds <- time()
if (seconds < 2) seconds <- min(seconds, time())
cat("\n", toJSON(list(seconds = seconds, lambda = fit$lambda.min), digits = NA, auto_unbox = TRUE),
    "\n", sep = "")
