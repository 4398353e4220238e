# Writes markers.json from the cirrhosis example. Run it in this folder.
library(pROC)
d <- read.csv("../../examples/cirrhosis.csv")
directions <- c(bilirubin = "<", albumin = ">", copper = "<", platelets = ">", age = "<")
curve <- function(name, rows = d) roc(rows$cirrhosis, rows[[name]], levels = c("no", "yes"),
                                      direction = directions[[name]], quiet = TRUE)
markers <- sapply(names(directions), simplify = FALSE, function(name) {
  best <- coords(curve(name), "best", ret = c("threshold", "sens", "spec", "ppv", "npv"))
  list(auc = as.numeric(ci.auc(curve(name))), best = as.numeric(best),
       p = wilcox.test(d[[name]] ~ d$cirrhosis, correct = FALSE)$p.value)
})
pairs <- combn(names(directions), 2, simplify = FALSE, function(pair) {
  both <- d[complete.cases(d[pair]), ]
  # pROC would bootstrap curves of opposite directions, so the marker is negated instead.
  rising <- lapply(pair, function(name) both[[name]] * if (directions[[name]] == "<") 1 else -1)
  test <- roc.test(both$cirrhosis, rising[[1]], rising[[2]], direction = "<", quiet = TRUE)
  list(names = pair, n = nrow(both), aucs = unname(test$estimate), p = test$p.value)
})
jsonlite::write_json(digits = NA, auto_unbox = TRUE, pretty = TRUE, path = "markers.json", list(
  markers = markers, pairs = pairs, holm = p.adjust(sapply(pairs, `[[`, "p"), "holm")))
