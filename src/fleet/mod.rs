//! The model of Karmada: claims, status, scheduling, overrides and plans.
