"""The training recipe. `course` runs it: a `committee` of `member`s trains, and `finishing` makes it one."""
