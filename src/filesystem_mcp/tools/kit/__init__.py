"""What tools are built from: arguments, the call, replies, paging and questions."""
