# Print a shortest route from the last town to the first, along two-way roads. Any such route is right.
name: Routes
validation: custom
