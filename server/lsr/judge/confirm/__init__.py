"""What makes a pass true. `confirmation` gathers what the tests did, and `decide` weighs it."""
