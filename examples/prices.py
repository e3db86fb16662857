"""Which years of which shares took the same course, from prices with holidays and late listings.

    python examples/prices.py [picture.png]

The table holds the daily prices of five companies from March 2000 to March 2013. Google was listed
in 2004 and Facebook in 2012. They are Quandl's WIKI Prices, which are in the public domain:
`pip install bokeh_sampledata`.
"""

import sys

import shapeclust as sc
from bokeh_sampledata import stocks

# Each trading day is a step, so a holiday is no gap. The year of a listing is incomplete, and it is
# dropped with a warning.
years = sc.as_series(
    stocks.data, id="ticker", time="date", value="adj_close", step="distinct", period="1y"
)
print(years)
print("Dropped:", ", ".join(f"{ticker} {start:%Y}" for (ticker, start), _ in years.dropped))

# Years differ in length by a few days, which SBD allows. A shift is limited to a week.
result = sc.hierarchical(years, 4, sc.SBD(max_shift=5))
print(result.summary(years).to_string(index=False, float_format="%.2f"))

sc.plot.dendrogram(result, years).savefig(sys.argv[1] if len(sys.argv) > 1 else "prices.png")
