package pg

// ClockWords are the texts that PostgreSQL casts to the present time, or to a day
// near it. They are spelled as the alternatives of a regular expression.
const ClockWords = "now|today|tomorrow|yesterday"
