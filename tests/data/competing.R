# Writes competing.json from competing.csv, a simulated cohort. Run it in this folder.
# Status 1 is the event and 2 competes. `tied` is `time` rounded up to a whole number.
library(cmprsk); library(survival); library(riskRegression); library(jsonlite)

cohort <- read.csv("competing.csv")
cohort$fine <- ceiling(cohort$time * 8) / 8  # milder ties
horizons <- c(2.55, 5.55)

reference <- function(column) {
  d <- transform(cohort, time = cohort[[column]])
  X <- as.matrix(d[c("a", "b", "c")])
  fit <- crr(d$time, d$status, X, gtol = 1e-12, maxiter = 50)
  curves <- predict(fit, X)
  risk <- sapply(horizons, function(t) curves[max(which(curves[, 1] <= t)), -1])
  index <- drop(X %*% fit$coef)
  scored <- Score(list(risk), Hist(time, status) ~ 1, data = d, times = horizons, cause = 1,
                  null.model = FALSE, se.fit = FALSE)
  observed <- summary(survfit(Surv(time, factor(status)) ~ 1, d), times = horizons)
  never <- ifelse(d$status == 2, 2 * max(d$time), d$time)
  early <- ifelse(d$status == 1 & d$time > horizons[1], 0, d$status)
  causes <- lapply(1:2, function(k) coxph(Surv(time, status == k) ~ a + b + c, d))
  list(
    coef = unname(fit$coef), se = sqrt(diag(fit$var)), loglik = fit$loglik, risk = risk[1:5, ],
    log_baseline = log(-log(1 - risk[1, ])) - index[1],
    auc = scored$AUC$score$AUC, brier = scored$Brier$score$Brier,
    c_index = concordance(Surv(never, d$status == 1) ~ index, reverse = TRUE)$concordance,
    slope = unname(crr(d$time, early, cbind(index), gtol = 1e-12)$coef),
    incidence = observed$pstate[, 2], incidence_se = observed$std.err[, 2],
    gray = unname(cuminc(d$time, d$status, d$group)$Tests[, "pv"]),
    cause_coef = lapply(causes, function(each) unname(coef(each))),
    cause_se = lapply(causes, function(each) unname(sqrt(diag(vcov(each)))))
  )
}

found <- sapply(c("time", "fine", "tied"), reference, simplify = FALSE)
found$versions <- sapply(c("cmprsk", "survival", "riskRegression"),
                         function(name) format(packageVersion(name)), simplify = FALSE)
writeLines(toJSON(found, digits = I(11), auto_unbox = TRUE, pretty = TRUE), "competing.json")
