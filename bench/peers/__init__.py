"""The programs that rlfast is measured against."""
