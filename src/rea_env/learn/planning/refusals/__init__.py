"""Why a recorded call was refused, and which other calls would be refused alike."""
