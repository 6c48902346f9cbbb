"""The report: one offline HTML file, drawn from the published warehouse."""
