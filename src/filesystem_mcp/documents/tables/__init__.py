"""Read-only SQL over spreadsheets and exports.

`engine` streams files to a `worker` process. There, a reader for each format (`delimited`, `workbooks`,
`json_lines`) makes a `grid` of text, `layout` finds its header, `loading` and `column_types` turn it into a
typed table, and `answers` runs the checked `statement` in a sealed `database`.
"""
