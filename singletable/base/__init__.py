"""What every layer needs: errors, findings, rules, files and wording."""
