"""What the reports of studies and of fits share: tables, panels, the style sheet and the templates."""
