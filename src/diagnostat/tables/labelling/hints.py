"""What stands beside a row, in the sheet of labels and in the app."""

from diagnostat.messages import Note

HOW = Note("Fill in any shaded cell. What you leave empty is printed as the table has it.")
OUTCOME = Note("The outcome")
EVENT = Note("What the risks are of, as in a sentence: death, relapse")
TIME = Note("The follow-up time. Give its unit: days, weeks, months or years")
REFERENCE = Note("The reference level. For another, put 1 as its order")
COHORTS = {
    "development": Note("The patients that the model is built on"),
    "validation": Note("The patients set aside at random, or given to a saved model"),
}
