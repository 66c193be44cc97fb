"""What `import mpec` offers. The JVM does the work; these modules check and pass arguments."""
