"""Maximum likelihood and Firth's method: aliasing, separation, and what inference needs of the optimum."""
