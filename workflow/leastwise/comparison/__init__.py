"""Every figure that the report states or draws."""
