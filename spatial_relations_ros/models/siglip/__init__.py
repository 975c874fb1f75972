"""SigLIP 2 (Tschannen et al., 2025), which says how well a crop fits a phrase."""
