"""What `import leafid` offers, on the same service code as HTTP."""
