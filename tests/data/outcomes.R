# Writes outcomes.json from the simulated outcomes.csv: Rscript outcomes.R, in this folder.
library(survival)
d <- read.csv("outcomes.csv", stringsAsFactors = TRUE)
d$grade <- ordered(d$grade, c("none", "mild", "moderate", "severe"))
summarise <- function(fit, coef = stats::coef(fit)) list(coef = unname(coef), se = unname(sqrt(diag(vcov(fit)))))
tight <- coxph.control(eps = 1e-11, iter.max = 100)

cox <- coxph(Surv(time, died) ~ x + log(dose) + ward, d, control = tight)
robust <- update(cox, cluster = person)
grades <- MASS::polr(grade ~ x + log(dose) + ward, d, Hess = TRUE, control = list(reltol = 1e-16, ndeps = rep(1e-5, 7)))
classes <- nnet::multinom(diagnosis ~ x + log(dose) + ward, d, reltol = 1e-16, abstol = 0, maxit = 1000, trace = FALSE)
matched <- clogit(case ~ x + log(dose) + ward + strata(stratum), d, control = tight)
ratio <- function(fit, smaller) 2 * as.numeric(logLik(fit) - logLik(update(fit, smaller)))

values <- list(
  cox = c(summarise(cox), list(robust_se = unname(sqrt(diag(vcov(robust)))), zph = unname(cox.zph(cox)$table), ratio = ratio(cox, . ~ x))),
  ordinal = c(summarise(grades, c(coef(grades), grades$zeta)), list(ratio = deviance(MASS::polr(grade ~ x, d, control = list(reltol = 1e-16))) - deviance(grades))),
  multinomial = c(summarise(classes, c(t(coef(classes)))), list(ratio = ratio(classes, . ~ x))),
  conditional = c(summarise(matched), list(ratio = 2 * diff(matched$loglik)))
)
writeLines(jsonlite::toJSON(values, digits = 12, auto_unbox = TRUE), "outcomes.json")
