//! Karmada's own objects.
