export default { id: "tmpolicy", setup, server }
