# Times R's survey on a CSV file that survey.py wrote: Rscript survey.R FILE
suppressMessages({library(survey); library(survival)})
table <- read.csv(commandArgs(TRUE)[1])
terms <- grep("^x", names(table), value = TRUE)
design <- svydesign(ids = ~unit, strata = ~stratum, weights = ~weight, nest = TRUE, data = table)
fits <- list(
  linear = function() svyglm(reformulate(terms, "amount"), design),
  logistic = function() svyglm(reformulate(terms, "ill"), design, family = quasibinomial())
)
timed <- function(fit) {
  seconds <- replicate(3, sum(system.time(fit())[1:2]))
  list(seconds = min(seconds), se = unname(SE(fit())))
}
cat(jsonlite::toJSON(lapply(fits, timed), auto_unbox = TRUE, digits = NA), "\n")
