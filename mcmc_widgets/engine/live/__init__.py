"""Chains that can be played, rewound and changed."""
