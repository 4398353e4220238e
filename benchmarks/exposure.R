# The fits of one risk-factor paper, on a CSV file that exposure.py wrote:
#     Rscript exposure.R FILE COPIES
# Blanks are filled at random in each copy, and that is not timed. A model that has no column with
# blanks is fitted only once.
arguments <- commandArgs(TRUE)
given <- read.csv(arguments[1])
blank <- names(given)[colSums(is.na(given)) > 0]
signs <- grep("^g", names(given), value = TRUE)
stages <- list(c(), c("z0", "g0"), c(grep("^z", names(given), value = TRUE), signs))
fill <- function(cells) replace(cells, is.na(cells), sample(na.omit(cells), sum(is.na(cells))))
seconds <- 0
for (copy in seq_len(as.integer(arguments[2]))) {
  table <- given
  table[blank] <- lapply(given[blank], fill)
  fit <- function(terms, rows = table) summary(glm(reformulate(terms, "ill"), binomial, rows))
  seconds <- seconds + sum(system.time({
    table$q <- cut(table$x, quantile(table$x), include.lowest = TRUE)
    table$score <- ave(table$x, table$q, FUN = median)
    for (others in stages) {
      if (copy > 1 && !any(c("x", others) %in% blank)) next
      for (own in c("x", "q", "score")) fit(c(own, others))
    }
    fit(c("splines::ns(x, 3)", others))
    for (sign in signs) {
      for (rows in split(table, table[[sign]])) fit(c("x", setdiff(others, sign)), rows)
      fit(c(paste("x *", sign), others))
    }
  })[1:2])
}
cat(jsonlite::toJSON(list(seconds = seconds), auto_unbox = TRUE), "\n")
