# Time cmprsk::crr, with its errors, on the files that competing.py wrote. Argument: their folder.
suppressMessages({library(cmprsk); library(jsonlite)})
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "load.R"))
seconds <- sum(system.time(fit <- crr(y, load_numbers("status"), X, gtol = 1e-9))[c("user.self", "sys.self")])
cat("\n", toJSON(list(seconds = seconds, coef = unname(fit$coef), se = sqrt(diag(fit$var))),
                 digits = NA, auto_unbox = TRUE), "\n", sep = "")
