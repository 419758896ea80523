# SHA-256 sums that read the same on every system. The release workflow uses these too.
# shellcheck shell=bash

sha256=(sha256sum)
command -v sha256sum >/dev/null || sha256=(shasum -a 256)

# Prints the sum of standard input.
sum_of_input() {
  "${sha256[@]}" | cut -c1-64
}

# list_sums PATH...: a line for each file, as `sha256sum --check` reads it. Windows puts a star before the name.
list_sums() {
  find "$@" -type f -exec "${sha256[@]}" {} + | sed 's/ \*/  /' | LC_ALL=C sort -k2
}

# Lists all that the binary is built from. Run it at the root of the repository.
list_sources() {
  list_sums Cargo.toml Cargo.lock src rules
}
