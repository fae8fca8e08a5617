# Fit one model with glmmTMB, for factors_glmmtmb.py.
# Usage: Rscript factors_glmmtmb.R DATA.csv OUTPUT.txt
# DATA.csv has columns y and x0, x1, ...; each other column is a random effect.
suppressMessages(library(glmmTMB))
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1])
fixed <- grep("^x[0-9]+$", names(data), value = TRUE)
random <- setdiff(names(data), c("y", fixed))
data[random] <- lapply(data[random], factor)
formula <- reformulate(c("0", fixed, sprintf("(1 | %s)", random)), "y")
# The default limits stop models of real data early.
control <- glmmTMBControl(optCtrl = list(iter.max = 3000, eval.max = 3000))
time <- system.time(fit <- glmmTMB(formula, data, family = binomial, control = control))
stopifnot(fit$fit$convergence == 0)
table <- summary(fit)$coefficients$cond
rows <- list(
  seconds = time[["elapsed"]],
  log_likelihood = -fit$fit$objective,
  coefficients = table[, 1],
  errors = table[, 2],
  sds = sapply(random, function(name) attr(VarCorr(fit)$cond[[name]], "stddev"))
)
lines <- sapply(rows, function(row) paste(sprintf("%.10g", row), collapse = " "))
writeLines(c(format(packageVersion("glmmTMB")), paste(names(rows), lines)), arguments[2])
