"""Groups, outliers and rules: K-means, Apriori, the reduction and ID3."""
