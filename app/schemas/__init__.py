"""The API's request and response models. Their class names are OpenAPI component names."""
