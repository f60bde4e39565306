"""HTTP plumbing that all routes share: middleware, dependencies, errors, forms and pagination."""
