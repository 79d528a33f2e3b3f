"""Large-margin methods, on the linear engine: LDLM and the support vector machines."""
