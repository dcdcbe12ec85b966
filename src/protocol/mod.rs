//! The judging systems' conventions for checkers and validators, as caller and as callee.
