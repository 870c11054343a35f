"""`leafid explore`: PCA and LDA of leaf traits."""
