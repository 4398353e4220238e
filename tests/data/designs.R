# Writes designs.json, from the simulated survey.csv and intervals.csv. Run it in this folder.
library(survey); library(survival); library(jsonlite)
options(survey.lonely.psu = "adjust")
people <- read.csv("survey.csv"); intervals <- read.csv("intervals.csv")
people$crp <- people$crp + seq_len(nrow(people)) / 1e6  # the ranks that svyranktest gives ties depend on the order of the rows
exact <- coxph.control(eps = 1e-11, toler.chol = 1e-13)
fit <- function(m, k = seq_along(coef(m))) list(coef = unname(coef(m))[k], se = unname(sqrt(diag(vcov(m))))[k])
checked <- function(m) c(fit(m), list(zph = unname(cox.zph(m)$table[, 1]), ratio = 2 * diff(m$loglik)))
logistic <- function(d) svyglm(ill ~ age + smoker + race, d, family = quasibinomial(), control = glm.control(1e-13, 50))
tested <- function(t) unname(c(t$statistic, t$p.value))
older <- function(d) subset(d, wt > 0 & age >= 40)
whole <- svydesign(ids = ~unit, strata = ~stratum, weights = ~wt, nest = TRUE, data = people)
s <- subset(whole, wt > 0)
share <- svyciprop(~ill, s, method = "xlogit"); average <- svymean(~sbp, s)
found <- list(
  source = paste("R survey", packageVersion("survey"), "and survival", packageVersion("survival")),
  binomial = fit(logistic(s)), older = fit(logistic(older(whole))), df = c(degf(s), degf(older(whole))),
  weights_only = fit(logistic(older(svydesign(ids = ~1, weights = ~wt, data = people)))),
  strata_only = fit(logistic(older(svydesign(ids = ~1, strata = ~stratum, weights = ~wt, data = people)))),
  units_only = fit(logistic(svydesign(ids = ~stratum, weights = ~rep(1, nrow(people)), data = people))),
  race_wald = as.numeric(regTermTest(logistic(s), ~race, df = Inf)$chisq),
  gaussian = fit(svyglm(sbp ~ age + smoker + race, s)),
  ordinal = fit(svyolr(factor(grade) ~ age + smoker + race, s,
                       control = list(reltol = 1e-16, maxit = 5000, ndeps = rep(1e-6, 6))), 1:4),
  cox = fit(svycoxph(Surv(time, died) ~ age + smoker + race, s, control = exact)),
  cox_late = fit(svycoxph(Surv(entry, time, died) ~ age + smoker + strata(race), s, control = exact)),
  prevalence = c(as.numeric(share), confint(share)), mean = c(coef(average), confint(average, df = degf(s))),
  age = c(coef(svymean(~age, s)), sqrt(coef(svyvar(~age, s)))), crp = coef(svyquantile(~crp, s, 1:3 / 4)),
  race = coef(svymean(~race, subset(s, ill == 1))),
  tests = list(age = tested(svyttest(age ~ ill, s)), crp = tested(svyranktest(crp ~ ill, s)),
               race = tested(svychisq(~race + ill, s)), smoker = tested(svychisq(~smoker + ill, s))),
  three = list(age = as.numeric(regTermTest(svyglm(age ~ factor(grade), s), ~factor(grade))$p),
               crp = as.numeric(svyranktest(crp ~ factor(grade), s, test = "KruskalWallis")$p.value),
               race = unname(svychisq(~race + grade, s)$p.value)),
  late = checked(coxph(Surv(entry, time, died) ~ age + smoker + race, people, control = exact)),
  stratified = checked(coxph(Surv(time, died) ~ age + smoker + strata(stratum), people, control = exact)),
  intervals = checked(coxph(Surv(start, stop, died) ~ age + marker, intervals, cluster = id, control = exact)),
  stratified_intervals = checked(coxph(Surv(start, stop, died) ~ age + marker + strata(centre), intervals,
                                       cluster = id, control = exact)),
  recurrent = fit(coxph(Surv(start, stop, infected) ~ age + marker, intervals, cluster = id, control = exact))
)
entries <- sapply(found, toJSON, digits = I(11), auto_unbox = TRUE)
writeLines(c("{", paste0(' "', names(found), '": ', entries, collapse = ",\n"), "}"), "designs.json")
