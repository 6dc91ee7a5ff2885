<xsl:stylesheet xmlns:xsl="http://www.w3.org/1999/XSL/Transform" version="2.0">
  <xsl:key name="k" match="b" use="@x"/>
  <xsl:key name="all" match="b" use="1"/>
  <xsl:template match="b[generate-id() = generate-id(key('k', @x)[1])][count(. | key('all', 1)[1]) = 2]">.</xsl:template>
</xsl:stylesheet>
