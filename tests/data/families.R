# Writes families.json from families.csv. Run it in this folder.
library(survival)
d <- read.csv("families.csv")
tight <- coxph.control(eps = 1e-11, toler.chol = 1e-13)
cox <- coxph(Surv(time, status) ~ a + b + c, d, control = tight)
both <- coxph(Surv(time, status) ~ a + b + c + strata(stratum), d, weights = weight,
              robust = TRUE, control = tight)
polr <- MASS::polr(factor(grade) ~ a + b + c, d, control = list(reltol = 1e-16))
multi <- nnet::multinom(factor(grade) ~ a + b + c, d, reltol = 1e-16, maxit = 999, trace = FALSE)
harrell <- concordance(Surv(time, status) ~ a, d, reverse = TRUE)
km <- summary(survfit(Surv(time, status) ~ 1, d, conf.type = "log-log"), times = 1:3)
early <- coxph(Surv(pmin(time, 1), status * (time <= 1)) ~ a, d, robust = TRUE, control = tight)
slopes <- c(0.62, 1.10, 0.95, 0.71, 1.32, 0.88)
variances <- c(0.010, 0.020, 0.015, 0.040, 0.012, 0.030)
pooled <- metafor::rma(slopes, variances, test = "adhoc", control = list(threshold = 1e-12))
aucs <- c(0.70, 0.82, 0.77, 0.88, 0.74, 0.79)
logits <- metafor::rma(qlogis(aucs), variances / 30 / (aucs * (1 - aucs))^2, test = "adhoc",
                       control = list(threshold = 1e-12))
jsonlite::write_json(digits = 10, auto_unbox = TRUE, pretty = TRUE, path = "families.json", list(
  cox = list(coef = unname(coef(cox)), covariance = unname(vcov(cox)), loss = -cox$loglik[2],
             survival = summary(survfit(cox, d[1, ]), times = 1:2)$surv),
  stratified = list(coef = unname(coef(both)), robust = unname(vcov(both))),
  ordinal = list(coef = unname(coef(polr)), zeta = unname(polr$zeta), loss = deviance(polr) / 2),
  multinomial = list(coef = unname(coef(multi)), loss = deviance(multi) / 2),
  harrell = list(estimate = unname(coef(harrell)), variance = c(vcov(harrell))),
  slope = list(estimate = unname(coef(early)), variance = c(vcov(early))),
  kaplan_meier = list(km$surv, km$lower, km$upper),
  log_rank = survdiff(Surv(time, status) ~ grade, d)$pvalue,
  pooled = list(values = slopes, variances = variances, tau = sqrt(pooled$tau2), i2 = pooled$I2,
                p = pooled$QEp, mean = c(pooled$beta, pooled$ci.lb, pooled$ci.ub), se = pooled$se),
  pooled_auc = list(values = aucs, mean = plogis(c(logits$beta, logits$ci.lb, logits$ci.ub)))
))
