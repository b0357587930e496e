//! Sums of products are regrouped and factored.
