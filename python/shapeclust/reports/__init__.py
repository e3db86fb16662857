"""What a fit says of a set of series: a row for each series, or for each cluster.

`findings` goes through the series, `blocks` hands them over a part at a time, `mean_distances`
gives the silhouettes of large sets, `limits` says how far from its centre a series is unusual, and
`tables` lays out the answer. They know a result only as a `fit.Fit`.
"""
