"""A vision-language model as a second opinion, asked with constraint-aware prompts."""
