"""What every package needs: errors, seeds, atomic files, argument checks and machine limits."""
