"""A column of cells → numbers, dates or text. `convert` calls the rest: plain, numbers, dates."""
