# Writes markers_together.json. Run from the project's root: Rscript tests/data/markers_together.R
suppressMessages({
  library(pROC); library(survival); library(riskRegression); library(prodlim)
  library(maxstat); library(cmprsk); library(jsonlite)
})
d <- na.omit(read.csv("examples/cirrhosis.csv")[c("cirrhosis", "albumin", "platelets", "copper")])
d$y <- d$cirrhosis == "yes"
fit <- glm(y ~ albumin + platelets + copper, binomial, d, epsilon = 1e-12)
curve <- roc(d$y, fitted(fit), quiet = TRUE)
added <- function(small, full) anova(small, full, test = "Chisq")[2, "Pr(>Chi)"]
logistic <- list(
  n = nrow(d), coef = unname(coef(fit)), se = unname(sqrt(diag(vcov(fit)))),
  auc = as.numeric(ci.auc(curve)), best = as.numeric(coords(curve, "best")),
  added = added(glm(y ~ albumin, binomial, d), fit), whole = added(glm(y ~ 1, binomial, d), fit)
)

# Ties in time are broken, since the packages treat them differently. Every fourth death competes.
f <- read.csv("examples/follow_up.csv")
f$months <- f$months + seq_len(nrow(f)) / 1e5
f$dead <- as.integer(f$status == "dead")
f$cause <- f$dead * (1 + (seq_len(nrow(f)) %% 4 == 0))
timed <- function(formula) {
  s <- Score(list(age = f$age, size_cm = f$size_cm), formula, data = f, times = c(12, 36),
             metrics = "auc", null.model = FALSE, cause = 1)$AUC
  list(auc = s$score[, c("model", "times", "AUC", "se")], pairs = s$contrasts[, c("times", "delta.AUC", "se")])
}
set.seed(1)
searched <- lapply(c(size_cm = "size_cm", albumin = "albumin"), function(name) {
  f$x <- f[[name]]
  m <- maxstat.test(Surv(months, dead) ~ x, f, smethod = "LogRank", pmethod = "condMC", B = 49999)
  list(cut = unname(m$estimate), p = as.numeric(m$p.value))
})
cox <- coxph(Surv(months, dead) ~ age + size_cm, f)
gray <- crr(f$months, f$cause, cbind(f$age >= 65))
write_json(list(
  logistic = logistic, survival = timed(Hist(months, dead) ~ 1), competing = timed(Hist(months, cause) ~ 1),
  searched = searched,
  cox = list(coef = unname(coef(cox)), se = unname(sqrt(diag(vcov(cox)))), whole = summary(cox)$logtest[["pvalue"]]),
  older = list(
    ratio = unname(summary(coxph(Surv(months, dead) ~ I(age >= 65), f))$conf.int[c(1, 3, 4)]),
    p = survdiff(Surv(months, dead) ~ I(age >= 65), f)$pvalue,
    subdistribution = unname(summary(gray)$conf.int[c(1, 3, 4)]),
    gray = cuminc(f$months, f$cause, f$age >= 65)$Tests[1, "pv"]
  )
), "tests/data/markers_together.json", digits = I(10), auto_unbox = TRUE)
