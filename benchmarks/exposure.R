# The fits of one risk-factor paper, on a CSV file that exposure.py wrote: Rscript exposure.R FILE
table <- read.csv(commandArgs(TRUE)[1])
signs <- grep("^g", names(table), value = TRUE)
stages <- list(c(), c("z0", "g0"), c(grep("^z", names(table), value = TRUE), signs))
fit <- function(terms, rows = table) summary(glm(reformulate(terms, "ill"), binomial, rows))
seconds <- system.time({
  table$q <- cut(table$x, quantile(table$x), include.lowest = TRUE)
  table$score <- ave(table$x, table$q, FUN = median)
  for (others in stages) for (own in c("x", "q", "score")) fit(c(own, others))
  fit(c("splines::ns(x, 3)", others))
  for (sign in signs) {
    for (rows in split(table, table[[sign]])) fit(c("x", setdiff(others, sign)), rows)
    fit(c(paste("x *", sign), others))
  }
})
cat(jsonlite::toJSON(list(seconds = sum(seconds[1:2])), auto_unbox = TRUE), "\n")
